"""The classify task: tell an item's label from its vector."""
