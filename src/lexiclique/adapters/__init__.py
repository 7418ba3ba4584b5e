"""One-line selection for GP libraries."""
