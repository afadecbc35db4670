"""DB2, Oracle and SQL Server, under the names that `address` has for them."""

from admin_gui.targets.database.db2 import Db2
from admin_gui.targets.database.oracle import Oracle
from admin_gui.targets.database.sqlserver import SqlServer

__all__ = ["Db2", "Oracle", "SqlServer"]
