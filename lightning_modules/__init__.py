"""One LightningModule a method: its loss, its steps and its optimiser."""
