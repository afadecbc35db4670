"""Built-in targets."""

from admin_gui.sdk import hookimpl


@hookimpl
def target_adapter_targets() -> list[type]:
    # Imported here, so that running one built-in target loads none of the others.
    from admin_gui.targets.console_dump import ConsoleDump

    return [ConsoleDump]
