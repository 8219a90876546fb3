web: HOST=0.0.0.0 python -m bot serve
