"""Describe, relate and caption over HTTP. `client` is an httpx.Client with the server's address and token."""

import json
from pathlib import Path


def main(client):
    health = client.get("/api/health").raise_for_status().json()
    assert health["status"] == "ok" and health["version"]

    photo = ("holiday.jpg", Path("photos/label.jpg").read_bytes())
    record = client.post("/api/describe", files={"photo": photo}).raise_for_status().json()
    assert record["model"] == health["model"] and record["caption"]["text"]
    assert [record["image"][name] for name in ("path", "width", "height")] == ["holiday.jpg", 300, 200]

    record["objects"][0]["label"] = "horse"
    record["album"] = "kitchen"
    del record["caption"]
    captioned = client.post("/api/caption", content=json.dumps(record)).raise_for_status().json()
    assert captioned["objects"] == record["objects"] and captioned["album"] == "kitchen"
    assert captioned["caption"]["text"]

    own = json.dumps({"objects": ["dog"], "caption": {"text": "Rex.", "source": "person"}})
    assert client.post("/api/caption", content=own).json()["caption"]["text"] == "Rex."
    rewritten = client.post("/api/caption?detail=full&rewrite=true", content=own).json()["caption"]
    assert "dog" in rewritten["text"] and rewritten["detail"] == "full"

    boxed = json.dumps({"objects": [{"box": [85, 10, 207, 141]}]})
    related = client.post("/api/relate", data={"record": boxed}, files={"photo": photo})
    assert related.raise_for_status().json()["objects"][0]["label"]
    related = client.post("/api/relate", files={"record": ("record.json", json.dumps(record))})
    assert related.raise_for_status().json()["objects"][0]["label"] == "horse"

    refusal = client.post("/api/describe", files={"photo": ("notes.jpg", b"not a photo")})
    assert refusal.status_code == 422 and "notes.jpg" in refusal.json()["detail"]
    assert client.get("/api/health", headers={"Authorization": "Bearer another-token"}).status_code == 401
