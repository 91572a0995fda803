"""The counting that reducts need: only the cells that are still unsettled."""
