//! A lab, shared or private, and the namespaces and users that it hands out.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::{env, fs, io};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::control_plane::{ControlPlane, Options, SPARE_USERS, Site};
use crate::{Api, Grant, Session, eventually, programs, rbac};

/// Names the folder of the lab that tests share.
pub const LAB_VARIABLE: &str = "TENURE_LAB";

const SITE_FILE: &str = "lab.json";

/// A running control plane, in which `admin` may do anything and `reader` may get and list everything.
pub struct Lab {
    pub(crate) site: Site,
    api: Api,
    /// Only the process that started a lab stops it.
    control_plane: Option<Mutex<ControlPlane>>,
}

impl Lab {
    /// Starts a lab, which runs until it is dropped or this process ends.
    pub fn start(programs: PathBuf, options: Options) -> Result<Self> {
        Self::start_serving(programs, options, &[])
    }

    fn start_serving(programs: PathBuf, options: Options, definitions: &[Value]) -> Result<Self> {
        let (control_plane, site) = ControlPlane::start(programs, options, definitions)?;
        fs::write(site.folder.join(SITE_FILE), serde_json::to_vec(&site)?)?;
        let lab = Self { api: site.api("admin")?, site, control_plane: Some(Mutex::new(control_plane)) };
        rbac::grant(&lab.api, "reader", &[Grant::read(&["*"])]);
        Ok(lab)
    }

    /// The lab that `cargo xtask test` or `cargo xtask lab` started. Other tests use it at the same time.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Result<Lab>> = LazyLock::new(Lab::attach);
        SHARED.as_ref().unwrap_or_else(|error| {
            panic!("no lab ({error:#}): run `cargo xtask test`, or keep one up with `cargo xtask lab`")
        })
    }

    /// A lab with no controllers, which the tests of this process share. An object in it changes only when a test
    /// changes it.
    pub fn shared_bare() -> &'static Self {
        static BARE: LazyLock<Lab> =
            LazyLock::new(|| Lab::private(Options { bare: true, ..Options::default() }));
        &BARE
    }

    /// A lab for one test that needs a pristine cluster or breaks it. Takes some seconds.
    pub fn private(options: Options) -> Self {
        Self::private_serving(options, &[])
    }

    /// A private lab that has these CustomResourceDefinitions before its controllers start. The garbage
    /// collector takes up to half a minute to notice a later one.
    pub fn private_serving(options: Options, definitions: &[Value]) -> Self {
        Self::start_serving(programs::require().unwrap(), options, definitions).unwrap()
    }

    fn attach() -> Result<Self> {
        let folder = env::var_os(LAB_VARIABLE).with_context(|| format!("{LAB_VARIABLE} is not set"))?;
        let file = Path::new(&folder).join(SITE_FILE);
        let site: Site =
            serde_json::from_slice(&fs::read(&file).with_context(|| file.display().to_string())?)?;
        Ok(Self { api: site.api("admin")?, site, control_plane: None })
    }

    /// The variables that let another process call [`Lab::shared`] and [`Lab::private`].
    pub fn variables(&self) -> [(&'static str, &Path); 2] {
        [(LAB_VARIABLE, &self.site.folder), (programs::PROGRAMS_VARIABLE, &self.site.programs)]
    }

    /// Direct requests as `admin`.
    pub fn api(&self) -> &Api {
        &self.api
    }

    /// Kills the API server of a private lab, as a crash would. etcd keeps every object.
    #[track_caller]
    /// It has every write in the namespace `audited`.
    pub fn audit_log(&self) -> PathBuf {
        self.site.folder.join(crate::audit::FILE)
    }

    pub fn stop_api_server(&self) {
        self.own_control_plane().stop_api_server().unwrap();
    }

    /// Starts the stopped API server with the same port and certificates, and returns once it is ready.
    /// An [`Api`] from before works again, because it tests a pooled connection before reusing it.
    #[track_caller]
    pub fn start_api_server(&self) {
        self.own_control_plane().start_api_server(&self.site).unwrap();
    }

    #[track_caller]
    fn own_control_plane(&self) -> MutexGuard<'_, ControlPlane> {
        let advice = "other tests need the shared lab's API server: stop and start that of a `Lab::private`";
        self.control_plane.as_ref().expect(advice).lock().unwrap()
    }

    /// `admin`, in the namespace `default`.
    pub fn admin(&self) -> Session<'_> {
        Session::new(self, "admin", "default")
    }

    /// `admin`, in a new namespace named `TOPIC-NUMBER` that is ready for Pods.
    pub fn namespace(&self, topic: &str) -> Session<'_> {
        let name = self.claim(topic, usize::MAX);
        self.api.create("/api/v1/namespaces", &json!({"metadata": {"name": name}})).unwrap();
        if !self.site.options.bare {
            let account = format!("/api/v1/namespaces/{name}/serviceaccounts/default");
            eventually(&account, || self.api.get(&account).ok());
        }
        Session::new(self, "admin", &name)
    }

    pub(crate) fn spare_user(&self) -> String {
        self.claim("user", SPARE_USERS)
    }

    /// A name that no other thread or process gets.
    fn claim(&self, prefix: &str, limit: usize) -> String {
        let is_new =
            |name: &String| match fs::File::create_new(self.site.folder.join(format!("{name}.claim"))) {
                Ok(_) => true,
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => false,
                Err(error) => panic!("cannot claim {name}: {error}"),
            };
        (0..limit)
            .map(|number| format!("{prefix}-{number}"))
            .find(is_new)
            .expect("the lab has run out of names")
    }
}
