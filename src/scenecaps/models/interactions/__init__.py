"""What people do, and to which objects: the interaction graph of SG2Caps, section 3.1."""
