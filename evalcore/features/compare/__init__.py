"""Which candidate should I use?"""
