"""Who uses a platform, from surveys and the platform's reach estimates."""
