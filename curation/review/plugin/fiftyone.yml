name: "@motorpool/review"
description: Fix vehicles' labels and keypoints, as edits of a motorpool workspace
version: 0.1.0
operators:
  - set_make_model
  - accept_suggestion
  - mark_right
  - exclude
  - not_duplicates
  - swap_sides
  - complete_points
