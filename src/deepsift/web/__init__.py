"""The workbench: pages and a JSON API, both through `Workspace`."""
