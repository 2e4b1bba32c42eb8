# @package model.network
# The first pose alone.
refinement: false
