"""What outlasts a review: its record, notes, feedback and dismissals."""
