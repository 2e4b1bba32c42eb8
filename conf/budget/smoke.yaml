name: smoke
