"""Each author's smoking status, and the alerts that follow from several of their posts."""
