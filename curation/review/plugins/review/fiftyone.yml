name: "@motorpool/review"
description: Fix vehicles' labels and keypoints, as edits of a motorpool workspace
version: 0.1.0
js_bundle: buttons.js
operators:
  - show_sample
  - set_make_model
  - accept_suggestion
  - mark_right
  - exclude
  - not_duplicates
  - swap_sides
  - complete_points
  - place_points
