"""What a gallery holds, as typed objects over a store's rows: people, samples, templates and what was learnt."""
