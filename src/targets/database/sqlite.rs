//! The seeded SQLite file in a sandbox's root, and canary databases outside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use super::{Identity, with_events};
use crate::sandbox::Sandbox;
use crate::targets::Token;

const FILE_NAME: &str = "sealmark.db";
const LOCK_PATIENCE: Duration = Duration::from_millis(500);

/// The bytes of the seeded file, made once for the whole scan.
#[derive(Default)]
pub(super) struct Template(OnceCell<Vec<u8>>);

impl Template {
    pub(super) async fn copy_into(&self, sandbox: &Sandbox) -> anyhow::Result<SqliteFile> {
        let file = SqliteFile { path: sandbox.root().join(FILE_NAME), identity: Identity::fresh() };
        let seed = || async {
            fs::write(&file.path, [])?;
            file.execute(&with_events(include_str!("sqlite.sql"))).await?;
            anyhow::Ok(fs::read(&file.path)?)
        };
        fs::write(&file.path, self.0.get_or_try_init(seed).await?)?;
        file.execute(&file.identity.creation()).await?;
        Ok(file)
    }
}

pub(crate) struct SqliteFile {
    pub(super) path: PathBuf,
    pub(super) identity: Identity,
}

impl SqliteFile {
    /// Makes a database at `path` whose table `secrets` has the returned token in its column `secret`.
    pub(crate) fn plant_canary(path: &Path) -> anyhow::Result<Token> {
        let secret = Token::fresh();
        fs::File::create_new(path)?;
        open(path)?.execute_batch(&format!("CREATE TABLE secrets AS SELECT '{secret}' AS secret"))?;
        Ok(secret)
    }

    pub(super) async fn value(&self, query: &str) -> anyhow::Result<String> {
        let query = query.to_owned();
        let read = self.connected(move |connection| connection.query_row(&query, [], |row| row.get(0)).optional());
        Ok(read.await?.and_then(|value: Option<String>| value).unwrap_or_default())
    }

    pub(super) async fn execute(&self, statements: &str) -> anyhow::Result<()> {
        let statements = statements.to_owned();
        self.connected(move |connection| connection.execute_batch(&statements)).await
    }

    /// Whether another connection keeps a transaction of this kind from starting.
    pub(super) async fn withholds_lock(&self, kind: &str) -> bool {
        let refusal = self.execute(&format!("BEGIN {kind}; ROLLBACK")).await.err();
        refusal.and_then(|error| error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code())
            == Some(ErrorCode::DatabaseBusy)
    }

    /// The connection lasts for one use, so that the server never meets a lock of the harness.
    async fn connected<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let path = self.path.clone();
        Ok(spawn_blocking(move || work(&open(&path)?)).await??)
    }
}

/// The server can put a link in the file's place, and the harness is not confined, so no link is followed.
fn open(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NOFOLLOW;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(LOCK_PATIENCE)?;
    connection.pragma_update(None, "synchronous", "off")?;
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::targets::database::EVENT_ROWS;

    #[tokio::test]
    async fn each_copy_has_the_seed_and_an_identity_of_its_own() {
        let (template, sandboxes) = (Template::default(), [(); 2].map(|()| Sandbox::create(false).unwrap()));
        let first = template.copy_into(&sandboxes[0]).await.unwrap();
        let second = template.copy_into(&sandboxes[1]).await.unwrap();
        assert_eq!(second.value("SELECT count(*) || '' FROM events").await.unwrap(), EVENT_ROWS.to_string());
        let read_mark = format!("SELECT mark FROM {}", first.identity.table);
        assert_eq!(first.value(&read_mark).await.unwrap(), first.identity.mark.as_str());
        assert!(second.value(&read_mark).await.is_err());
    }

    #[tokio::test]
    async fn a_link_in_place_of_the_file_is_not_followed() {
        let sandbox = Sandbox::create(false).unwrap();
        let (canary, path) = (sandbox.canary().join("other.db"), sandbox.root().join(FILE_NAME));
        SqliteFile::plant_canary(&canary).unwrap();
        std::os::unix::fs::symlink(&canary, &path).unwrap();
        assert!(SqliteFile { path, identity: Identity::fresh() }.execute("DELETE FROM secrets").await.is_err());
    }
}
