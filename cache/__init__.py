"""What is remembered: keys, and the joblib store behind them."""
