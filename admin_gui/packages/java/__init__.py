"""Runs Java code, in a child that has one JVM for its one target or source.

Only `settings` and `class_files` are also for the parent. JPype is optional, so each function that
needs it imports it.
"""

SDK = "com.softwareag.adabas.targetadapter.sdk"
