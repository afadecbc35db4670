"""The parameter types, each a class that knows all that its type does.

A setting is *stored* as text, or for a table as rows of text, and a target gets it as a typed
*value*. Each class turns one into the other and rejects what does not fit, with a reason. `None`
stands for "not stored", which gives the default; the empty text is a field that the user cleared.
"""

from admin_gui.sdk.parameters.address import Address
from admin_gui.sdk.parameters.base import TO_ENTER, Options, Parameter, Rows, Stored
from admin_gui.sdk.parameters.boolean import Boolean
from admin_gui.sdk.parameters.choice import Choice
from admin_gui.sdk.parameters.group import Group, Layout
from admin_gui.sdk.parameters.number import Number
from admin_gui.sdk.parameters.path import Directory, File
from admin_gui.sdk.parameters.string import String
from admin_gui.sdk.parameters.table import Table

__all__ = [
    "TO_ENTER",
    "Address",
    "Boolean",
    "Choice",
    "Directory",
    "File",
    "Group",
    "Layout",
    "Number",
    "Options",
    "Parameter",
    "Rows",
    "Stored",
    "String",
    "Table",
]
