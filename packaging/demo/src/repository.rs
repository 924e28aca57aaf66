//! The demo's one real repository. Two agents have changed it, each in a worktree, and one line conflicts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::{Client, Options};

use crate::{plans, write};

/// The folder of each role that works in the repository, and its branch.
const BRANCHES: [(&str, &str); 2] = [("storefront", "basket"), ("gifts", "gift-cards")];
/// A merge in the demo then needs neither the user's name nor their key.
const SETTINGS: [(&str, &str); 3] =
    [("user.name", "Bullpen Demo"), ("user.email", "demo@example.org"), ("commit.gpgsign", "false")];

const CART: &str = r#"import { fetchOne } from "./api";
import { Item } from "./item";

/** What the shopper pays, in cents. */
export async function total(ids: string[]) {
  const items = await Promise.all(ids.map(fetchOne));
  if (items.length === 0) throw new Error("empty");
  return items.reduce((sum, item) => sum + item.price, 0);
}

export function count(items: Item[]) {
  return items.reduce((sum, item) => sum + item.quantity, 0);
}

export function without(items: Item[], id: string) {
  return items.filter((item) => item.id !== id);
}

export function shipping(cents: number) {
  return cents >= 5000 ? 0 : 490;
}
"#;
const BASKET: &str = r#"import { useCart } from "./store";

export function Basket() {
  const items = useCart();
  return (
    <ul className="basket">
      {items.map((item) => (
        <li key={item.id}>{item.name}</li>
      ))}
    </ul>
  );
}
"#;
const DISCOUNTS: &str = r#"import { Item } from "./item";

/** The price after the best discount that applies. */
export function discounted(item: Item) {
  const best = Math.max(0, ...item.discounts.map((one) => one.percent));
  return Math.round(item.price * (1 - best / 100));
}
"#;
const GIFT_CARDS: &str = r#"export function afterGiftCard(cents: number, balance: number) {
  return Math.max(0, cents - balance);
}
"#;
const SUM: &str = "items.reduce((sum, item) => sum + item.price, 0)";
const ITEM_IMPORT: &str = "import { Item }";
const COMMENT: (&str, u32, &str) = ("src/cart.ts", 7, "Load them in one request, not one for each item.");

pub fn branch_of(folder: &str) -> Option<&'static str> {
    BRANCHES.iter().find(|(own, _)| *own == folder).map(|(_, branch)| *branch)
}

pub fn worktree(stage: &Path, branch: &str) -> PathBuf {
    top(stage).join(".claude/worktrees").join(branch)
}

fn top(stage: &Path) -> PathBuf {
    stage.join("storefront")
}

pub fn create(stage: &Path) -> Result<()> {
    let top = top(stage);
    plans::write_files(&top)?;
    write(&top, ".gitignore", ".claude/\n")?;
    write(&top, "package-lock.json", "{\"lockfileVersion\": 2}\n")?;
    write(&top.join("src"), "cart.ts", CART)?;
    write(&top.join("src"), "Basket.tsx", BASKET)?;
    write(&top.join("src"), "oldBasket.js", "// Nothing imports this any more.\nwindow.basket = [];\n")?;
    git(&top, &["init", "--initial-branch=main"])?;
    SETTINGS.iter().try_for_each(|(key, value)| git(&top, &["config", key, value]))?;
    git(&top, &["add", "."])?;
    git(&top, &["commit", "--message=Open the shop"])?;
    for (_, branch) in BRANCHES {
        git(&top, &["worktree", "add", "-b", branch, &worktree(stage, branch).to_string_lossy()])?;
    }
    let [basket, gift_cards] = BRANCHES.map(|(_, branch)| worktree(stage, branch));
    rebuild_basket(&basket)?;
    take_gift_cards(&gift_cards)
}

fn rebuild_basket(top: &Path) -> Result<()> {
    let source = top.join("src");
    let cart = CART
        .replace("fetchOne", "load")
        .replace(ITEM_IMPORT, &format!("import {{ discounted }} from \"./discounts\";\n{ITEM_IMPORT}"))
        .replace("  if (items.length === 0) throw new Error(\"empty\");\n", "")
        .replace("item.price", "discounted(item)")
        .replace("5000", "3500");
    write(&source, "cart.ts", &cart)?;
    write(&source, "discounts.ts", DISCOUNTS)?;
    write(&source, "Basket.tsx", &BASKET.replace("{item.name}", "{item.name} × {item.quantity}"))?;
    write(top, "package-lock.json", "{\"lockfileVersion\": 3}\n")?;
    Ok(fs::remove_file(source.join("oldBasket.js"))?)
}

fn take_gift_cards(top: &Path) -> Result<()> {
    let cart = CART
        .replace(ITEM_IMPORT, &format!("import {{ afterGiftCard }} from \"./giftCards\";\n{ITEM_IMPORT}"))
        .replace("ids: string[]", "ids: string[], balance = 0")
        .replace(SUM, &format!("afterGiftCard({SUM}, balance)"));
    write(&top.join("src"), "cart.ts", &cart)?;
    write(&top.join("src"), "giftCards.ts", GIFT_CARDS)
}

/// The user's own settings and hooks have no part in it.
fn git(top: &Path, arguments: &[&str]) -> Result<()> {
    let mut git = Command::new("git");
    git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("GIT_CONFIG_NOSYSTEM", "1");
    let output = git.current_dir(top).args(arguments).output().context("cannot run git")?;
    ensure!(output.status.success(), "git says: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}

/// The review is under way when the window opens.
pub async fn comment(client: &Client) -> Result<()> {
    let (path, line, text) = COMMENT;
    client.add_comment(BRANCHES[0].0, path, line, text, Options::default()).await?;
    Ok(())
}
