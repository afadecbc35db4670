"""Java targets. Only `settings` is for the parent; the rest runs in the child, which has one JVM for its one jar."""

SDK = "com.softwareag.adabas.targetadapter.sdk"
