"""What results say (`wording`) as a `Document`, and how that is shown (`drawing`)."""
