"""llm, with a model that the user has added. It is given no tools."""

import json

REPORTS = ()
SEAT = {"model": "stand-in"}


def point_at(url, key, home):
    folder = home / "llm"
    folder.mkdir(exist_ok=True)
    model = {
        "model_id": "stand-in",
        "model_name": "stand-in",
        "api_base": f"{url}/v1",
        "api_key_name": "stand-in",
        "reasoning": True,
    }
    (folder / "extra-openai-models.yaml").write_text(json.dumps([model]))
    return {"LLM_USER_PATH": str(folder), "OPENAI_API_KEY": key}


def reads(path):
    return None


def writes(path):
    return {}
