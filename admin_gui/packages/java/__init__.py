"""Runs Java targets, in a child that has one JVM for its one jar.

Only `settings` and `class_files` are also for the parent. JPype is optional, so each function that
needs it imports it.
"""

SDK = "com.softwareag.adabas.targetadapter.sdk"
