//! The parent with its two sides, and how a question about the one becomes one about a side.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::{
    Check, Facts, Finding, KnownSpec, Object, Revision, Selection, Target, Trial, UpgradeMode, json,
};
use crate::systems::Past;
use crate::systems::flink::resource::error::OperatorError;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::kinds::DEPLOYMENTS;
use crate::systems::flink::resource::spec::{self, ParsedSpec, Spec, TEMPLATE};
use crate::systems::flink::{check, codes};

/// `status.blueGreenState`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    /// New, or aborted with only one side, of either colour.
    InitializingBlue,
    ActiveBlue,
    ActiveGreen,
    SavepointingBlue,
    SavepointingGreen,
    /// A switch of sides, a first deployment, or a patch in place.
    TransitioningToBlue,
    TransitioningToGreen,
    #[serde(other)]
    Unknown,
}

impl State {
    pub fn is_active(self) -> bool {
        matches!(self, Self::ActiveBlue | Self::ActiveGreen)
    }

    pub fn is_transitioning(self) -> bool {
        matches!(self, Self::TransitioningToBlue | Self::TransitioningToGreen)
    }

    pub fn is_savepointing(self) -> bool {
        matches!(self, Self::SavepointingBlue | Self::SavepointingGreen)
    }

    /// The colours, first that of the side which serves if both exist.
    fn colours(self) -> Option<[&'static str; 2]> {
        match self {
            Self::ActiveBlue
            | Self::SavepointingBlue
            | Self::TransitioningToGreen
            | Self::InitializingBlue => Some(["blue", "green"]),
            Self::ActiveGreen | Self::SavepointingGreen | Self::TransitioningToBlue => {
                Some(["green", "blue"])
            }
            Self::Unknown => None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ParentStatus {
    pub blue_green_state: Option<State>,
    pub error: Option<String>,
    /// The savepoint that is being taken for a transition.
    pub savepoint_trigger_id: Option<String>,
    last_reconciled_spec: Option<String>,
}

impl ParentStatus {
    pub fn operator_error(&self) -> Option<Finding> {
        let error = self.error.as_deref().filter(|error| !error.is_empty())?;
        Some(Finding::warning(
            codes::OPERATOR_ERROR,
            format!(
                "the operator reports: {}",
                OperatorError::parse(error).text()
            ),
        ))
    }

    /// Whether the operator has taken up this template. `None` if the status does not say.
    pub fn has_taken_up(&self, template: &ParsedSpec) -> Option<bool> {
        let recorded: Value = serde_json::from_str(self.last_reconciled_spec.as_ref()?).ok()?;
        let recorded = ParsedSpec::of(spec::of_template(&recorded["spec"]).clone())?;
        let [recorded_ingress, ingress] =
            [&recorded, template].map(|it| &it.raw["ingress"]["template"]);
        Some(is_copy_of(&recorded, template) && recorded_ingress == ingress)
    }
}

/// Whether the operator made `copy` from `template`. It fills in defaults, and gives a side a path
/// and an ingress of its own.
pub fn is_copy_of(copy: &ParsedSpec, template: &ParsedSpec) -> bool {
    let steering = |spec: &Spec| {
        (
            spec.is_suspended(),
            spec.upgrade_mode(),
            spec.restart_nonce,
            spec.redeploy_nonce(),
        )
    };
    has_program_of(&copy.raw, &template.raw)
        && copy.spec.settings == template.spec.settings
        && steering(&copy.spec) == steering(&template.spec)
}

/// The same, whatever steers the operator.
pub fn has_program_of(copy: &Value, template: &Value) -> bool {
    let compared = |spec: &Value| {
        let mut spec = spec::canonical(spec);
        json::remove(&mut spec, &["ingress", "template"]);
        spec
    };
    compared(copy) == compared(template)
}

/// A FlinkBlueGreenDeployment that has at least one side.
pub struct Pair<'f> {
    pub parent: &'f Object,
    pub status: ParentStatus,
    pub state: State,
    pub template: ParsedSpec,
    /// The side that serves, or the only one.
    pub serving: Job<'f>,
    /// The incoming side, the outgoing one just after a transition, or one that an abort has left.
    pub other: Option<Job<'f>>,
}

impl<'f> Pair<'f> {
    /// The state's name does not tell which sides exist, so both are asked for.
    pub fn read(parent: &'f Object, facts: &'f Facts) -> Result<Self, String> {
        let status: ParentStatus = parent.view("/status")?;
        let state = status
            .blue_green_state
            .ok_or("the operator has not deployed it")?;
        let colours = state
            .colours()
            .ok_or("its state is not one that the plugin knows")?;
        let [first, second] = colours.map(|colour| {
            let name = format!("{}-{colour}", parent.name());
            let side = facts.get(&Selection::named(DEPLOYMENTS, parent.namespace(), &name));
            side.known()
                .map_err(|why| format!("flinkdeployment/{name} could not be read ({why})"))
        });
        let (serving, other) = match first? {
            // A dump may hold the serving side alone.
            Some(serving) => (serving, second.unwrap_or_default()),
            None => (
                second?.ok_or("neither of its FlinkDeployments exists")?,
                None,
            ),
        };
        let template = ParsedSpec::of(spec::of_template(parent.spec()).clone());
        Ok(Self {
            parent,
            status,
            state,
            template: template.ok_or("the template has a field of the wrong type")?,
            serving: Job::read(serving)?,
            other: other.map(Job::read).transpose()?,
        })
    }

    /// The other side, unless an abort has suspended it.
    pub fn other_in_use(&self) -> Option<&Job<'f>> {
        self.other
            .as_ref()
            .filter(|other| !other.live.spec.is_suspended())
    }

    /// The side that the operator is waiting for, or that serves.
    pub fn side_in_question(&self) -> &Job<'f> {
        match &self.other {
            Some(incoming) if self.state.is_transitioning() => incoming,
            _ => &self.serving,
        }
    }

    /// Turns advice about a side into the same about the parent, since a side is never written to.
    pub fn redirect(&self, findings: &mut [Finding]) {
        let sides = ["blue", "green"]
            .map(|colour| format!("flinkdeployment/{}-{colour}", self.parent.name()));
        for next in findings
            .iter_mut()
            .filter_map(|finding| finding.next.as_mut())
        {
            let [_, plugin, words @ ..] = next.words_mut() else {
                continue;
            };
            if plugin != "streamops" {
                continue;
            }
            for word in words {
                if sides.contains(word) {
                    *word = Target::of(self.parent).to_string();
                } else if word.starts_with("spec.") {
                    word.insert_str(0, "spec.template.");
                }
            }
        }
    }
}

/// `object` as a FlinkDeployment with this spec.
pub fn as_deployment(object: &Object, spec: &Value) -> Result<Object, String> {
    let mut value = object.value().clone();
    json::set(&mut value, &["spec"], spec.clone());
    Object::new(DEPLOYMENTS, value)
}

/// The parent's history as a side would have it.
pub fn of_templates(timeline: &[Revision]) -> Vec<Revision> {
    let of_template = |revision: &Revision| {
        let mut copy = revision.clone();
        copy.seen.spec = KnownSpec::Whole(spec::of_template(revision.spec()).clone());
        copy
    };
    timeline.iter().map(of_template).collect()
}

/// The parent's `spec` with another template.
pub fn with_template(spec: &Value, template: Value) -> Value {
    let mut spec = spec.clone();
    json::set(&mut spec, &TEMPLATE, template);
    spec
}

/// A trial of the parent, as one of its serving side.
pub fn trial(of_parent: &Trial, facts: &Facts) -> Result<Trial, String> {
    let pair = Pair::read(&of_parent.live, facts)?;
    let mut wanted = spec::of_template(&of_parent.wanted).clone();
    // A transition goes through a savepoint in `last-state` mode too.
    if Spec::of(&wanted).is_some_and(|spec| spec.is_stateful()) {
        json::set(
            &mut wanted,
            &["job", "upgradeMode"],
            json!(UpgradeMode::Savepoint),
        );
    }
    Ok(Trial {
        live: pair.serving.object.clone(),
        wanted,
        from: of_parent.from.clone(),
    })
}

/// Whether the template of `wanted` is set up to keep state.
pub fn check_spec(past: &Past, wanted: &Value, facts: &Facts) -> Check {
    let template = spec::of_template(wanted);
    let metadata = json!({"name": past.live.name(), "namespace": past.live.namespace()});
    let Ok(live) = Object::new(DEPLOYMENTS, json!({"metadata": metadata, "spec": template})) else {
        return Check::default();
    };
    let past = Past {
        live: &live,
        exists: past.exists,
        timeline: &of_templates(past.timeline),
    };
    let mut check = check::spec::check(&past, template, facts);
    // There is no FlinkDeployment of this name for the advice to be about.
    check
        .findings
        .iter_mut()
        .for_each(|finding| finding.next = None);
    check
}
