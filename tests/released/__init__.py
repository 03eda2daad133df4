"""What earlier releases promised. README.md says how to add one."""
