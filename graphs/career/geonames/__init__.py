"""GeoNames' data as places.py uses it, its credit, and the script that builds it."""
