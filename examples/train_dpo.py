"""A few DPO steps on knowsim's preference pairs, with the simulated learner as the test before and after.

It needs `pip install trl`, and a CPU is enough. docs/fixes.md says what it does and does not show.
"""

import argparse
import json
from pathlib import Path
from statistics import mean

from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import DPOConfig, DPOTrainer

import knowsim

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRAINING = ["seasons", "fractions", "vaccines", "correlation"]
HELD_OUT = ["falling_objects", "tax_brackets"]
LEARNER = {"user": "control:scripted", "levels": ["novice", "intermediate"], "turns": 2}


def pairs(topics: list[str], out: Path) -> Dataset:
    """A tutor that fits the learner against one that lectures, from the same hidden state."""
    run = knowsim.run(assistant="control:lecturer", topics=topics, out=out / "run", **LEARNER)
    forks = knowsim.fork(run, assistant="control:ideal", ahead=1, out=out / "forks")
    return Dataset.from_list(list(knowsim.preference_pairs(forks)))


def reward(model, tokenizer, analyst: str, conversations: int = 4) -> float:
    """The mean reward of a conversation in which the model tutors on held-out topics."""
    env = knowsim.Environment(topics=HELD_OUT, analyst=analyst, **LEARNER)
    model.eval()
    totals = []
    for seed in range(conversations):
        messages, _ = env.reset(seed=seed)
        total, terminated, truncated = 0.0, False, False
        while not (terminated or truncated):
            prompt = tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
            ).to(model.device)
            tokens = model.generate(**prompt, max_new_tokens=48, do_sample=False, use_cache=True)
            reply = tokenizer.decode(tokens[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)
            messages, earned, terminated, truncated, _ = env.step(reply.strip() or "…")
            total += earned
        totals.append(total)
    return mean(totals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--analyst", default=f"local:{MODEL}", help="Labels the policy's replies.")
    parser.add_argument("--out", type=Path, default=Path("runs/dpo"))
    given = parser.parse_args()

    set_seed(0)
    training, held_out = pairs(TRAINING, given.out / "training"), pairs(HELD_OUT, given.out / "held-out")
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    before = reward(model, tokenizer, given.analyst)
    settings = DPOConfig(
        output_dir=str(given.out / "model"),
        max_steps=given.steps,
        learning_rate=1e-5,
        per_device_train_batch_size=2,
        per_device_eval_batch_size=2,
        bf16=False,
        gradient_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = DPOTrainer(
        model, args=settings, train_dataset=training, eval_dataset=held_out, processing_class=tokenizer
    )
    trainer.train()
    trainer.save_model()
    results = {
        "pairs": {"training": len(training), "held_out": len(held_out)},
        # It starts at ln 2 = 0.693, where the model is its own reference.
        "loss": {
            "training": trainer.evaluate(trainer.train_dataset)["eval_loss"],
            "held_out": trainer.evaluate()["eval_loss"],
        },
        "reward": {"before": before, "after": reward(trainer.model, tokenizer, given.analyst)},
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
