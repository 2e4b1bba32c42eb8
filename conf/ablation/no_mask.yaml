# @package model.network
# Mean pooling in place of the mask.
mask: false
