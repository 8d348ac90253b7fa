"""What does an operation's work. Every kind of target sits behind `target.Target`."""
