"""What can I send to someone who has no app?"""
