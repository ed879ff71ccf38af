// The choice of how many strangers may pass.

import { field, select } from "../ui/controls.js";
import { oneIn } from "../ui/format.js";

const rates = (powers) => powers.map((power) => [`1e-${power}`, oneIn(10 ** -power)]);

export const falseMatchRate = () =>
  field("Strangers who may pass", select({ name: "fmr" }, [["", "As the service is set"], ...rates([3, 4, 5, 6])]));

export const falseNameRate = () =>
  field("Strangers who may be given a name", select({ name: "fpir" }, [["", oneIn(0.01)], ...rates([3, 4])]));
