name: "@motorpool/points"
description: A tab for placing a vehicle's keypoints, one click each
version: 0.1.0
js_bundle: editor.js
