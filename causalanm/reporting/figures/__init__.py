"""Figures of results. They use no pyplot state, and show users' names as plain text."""
