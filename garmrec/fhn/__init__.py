"""The Fashion Hash Net of *Learning Binary Code for Personalized Fashion Recommendation*."""
