"""The wheel, the image, Compose and the chart, as far as they can be tried with no container."""
