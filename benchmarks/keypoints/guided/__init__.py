"""The keypoint-guided classifier, from appendix A.2 of Corrales Sánchez (2021)."""
