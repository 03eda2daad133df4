"""From the public downloads to the folder that the recipes read. It needs neither torch nor an extra."""
