"""Makes the service's calls on a server, through ssh and `target-admin serve --stdio`.

    proxy → connection → channel → ssh → channel → server → the local service

Nothing here knows any one call. A call's annotations and marks say all that is needed.
"""
