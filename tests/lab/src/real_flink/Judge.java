import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.KubernetesClusterClientFactory;
import org.apache.flink.kubernetes.operator.api.AbstractFlinkResource;
import org.apache.flink.kubernetes.operator.api.FlinkDeployment;
import org.apache.flink.kubernetes.operator.api.FlinkSessionJob;
import org.apache.flink.kubernetes.operator.api.spec.AbstractFlinkSpec;
import org.apache.flink.kubernetes.operator.api.spec.FlinkDeploymentSpec;
import org.apache.flink.kubernetes.operator.api.spec.FlinkSessionJobSpec;
import org.apache.flink.kubernetes.operator.api.spec.KubernetesDeploymentMode;
import org.apache.flink.kubernetes.operator.api.status.ReconciliationState;
import org.apache.flink.kubernetes.operator.config.FlinkConfigManager;
import org.apache.flink.kubernetes.operator.reconciler.diff.ReflectiveDiffBuilder;
import org.apache.flink.kubernetes.operator.validation.DefaultValidator;

/**
 * Asks the operator's own classes what they make of edits, with no cluster. It reads one edit a line
 * from the first file, and writes one answer a line to the second.
 */
public class Judge {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final FlinkConfigManager CONFIGS = new FlinkConfigManager(defaults());
    private static final DefaultValidator VALIDATOR = new DefaultValidator(CONFIGS);

    public static void main(String[] files) throws Exception {
        List<String> answers = new ArrayList<>();
        for (String line : Files.readAllLines(Path.of(files[0]))) {
            JsonNode edit = JSON.readTree(line);
            answers.add(edit.get("before").has("deploymentName") ? ofSessionJob(edit) : ofDeployment(edit));
        }
        Files.write(Path.of(files[1]), answers);
        System.exit(0);
    }

    private static Configuration defaults() {
        Configuration defaults = new Configuration();
        defaults.setString("kubernetes.operator.dynamic.config.enabled", "false");
        // That check looks the jar's host up.
        defaults.setString("kubernetes.operator.user.artifacts.disallow-restricted-hosts", "false");
        return defaults;
    }

    private static String ofDeployment(JsonNode edit) throws Exception {
        FlinkDeployment resource = deployment(edit.get("before"));
        resource.setSpec(JSON.treeToValue(edit.get("after"), FlinkDeploymentSpec.class));
        String diff = diff(KubernetesDeploymentMode.getDeploymentMode(resource), resource);
        try {
            if (VALIDATOR.validateDeployment(resource).isPresent()) {
                return diff + " refused";
            }
            // A deployment begins with these two steps, and the second sizes the memory.
            Configuration config = CONFIGS.getDeployConfig(resource.getMetadata(), resource.getSpec());
            new KubernetesClusterClientFactory().getClusterSpecification(config);
            return diff + " accepted";
        } catch (RuntimeException thrown) {
            return diff + " throws";
        }
    }

    private static String ofSessionJob(JsonNode edit) throws Exception {
        FlinkSessionJob resource = new FlinkSessionJob();
        resource.setSpec(JSON.treeToValue(edit.get("before"), FlinkSessionJobSpec.class));
        markDeployed(resource);
        resource.setSpec(JSON.treeToValue(edit.get("after"), FlinkSessionJobSpec.class));
        String diff = diff(KubernetesDeploymentMode.NATIVE, resource);
        FlinkDeployment session = deployment(edit.get("session"));
        session.getMetadata().setName(edit.get("before").get("deploymentName").asText());
        try {
            return diff + (VALIDATOR.validateSessionJob(resource, Optional.of(session)).isPresent() ? " refused" : " accepted");
        } catch (RuntimeException thrown) {
            return diff + " throws";
        }
    }

    private static FlinkDeployment deployment(JsonNode spec) throws Exception {
        FlinkDeployment resource = new FlinkDeployment();
        resource.setSpec(JSON.treeToValue(spec, FlinkDeploymentSpec.class));
        markDeployed(resource);
        return resource;
    }

    private static <S extends AbstractFlinkSpec> void markDeployed(AbstractFlinkResource<S, ?> resource) {
        ObjectMeta metadata = new ObjectMetaBuilder().withName("job").withNamespace("shop").withGeneration(2L).build();
        resource.setMetadata(metadata);
        resource.getStatus().getReconciliationStatus().setState(ReconciliationState.DEPLOYED);
        resource.getStatus().getReconciliationStatus().serializeAndSetLastReconciledSpec(resource.getSpec(), resource);
    }

    /** As in the operator, the old spec is the one that has been through the status. */
    private static String diff(KubernetesDeploymentMode mode, AbstractFlinkResource<?, ?> resource) {
        AbstractFlinkSpec recorded = resource.getStatus().getReconciliationStatus().deserializeLastReconciledSpec();
        AbstractFlinkSpec wanted = resource.getSpec();
        return new ReflectiveDiffBuilder<>(mode, recorded, wanted).build().getType().name();
    }
}
