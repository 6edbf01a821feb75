"""`init`: what a repository needs to be reviewed, tested and shipped."""
