web: HOST=0.0.0.0 gtp serve
