# The full recipe on your own data, and the quick one on built-in data.
name: ${if:${oc.select:data.root,null},full,quick}
