"""How far do runs and versions differ, and does it matter?"""
