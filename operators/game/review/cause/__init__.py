"""Why a game was lost or won."""
