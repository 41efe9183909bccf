"""From archives and folders to stored images and mask sequences."""
