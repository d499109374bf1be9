//! What the `sqlite` and `db` packs share.
