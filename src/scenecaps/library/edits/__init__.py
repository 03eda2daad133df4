"""What a person changed in a record, and keeping it when the photo is described again."""
