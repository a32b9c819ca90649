"""A workspace in the form that each agent framework takes.

Each module here needs its framework, which the extra of the same name installs.
"""
