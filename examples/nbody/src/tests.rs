//! Each test opens the device for itself, and they run in parallel. The host's arithmetic is the reference.

use super::*;

/// Below, at and above a group's size, and some that are no multiple of anything.
const SIZES: [u32; 6] = [1, 63, 64, 65, 331, 1009];

fn apart(from: &Body, to: &Body) -> [f64; 3] {
    [0, 1, 2].map(|axis| f64::from(to.position[axis] - from.position[axis]))
}

fn distance(from: &Body, to: &Body) -> f64 {
    let square: f64 = apart(from, to).iter().map(|side| side * side).sum();
    (square + f64::from(SOFTENING)).sqrt()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-4, "{found} is not {expected}");
}

#[test]
fn the_disc_has_all_of_its_mass() -> Result<(), Error> {
    let gpu = Gpu::open()?;
    for n in SIZES {
        let bodies = Simulation::disc(&gpu, n)?.bodies()?;
        assert_near(bodies.iter().map(|body| f64::from(body.mass)).sum(), 1.0);
    }
    Ok(())
}

#[test]
fn the_reduction_counts_every_body_once() -> Result<(), Error> {
    let gpu = Gpu::open()?;
    for n in SIZES {
        let simulation = Simulation::disc(&gpu, n)?;
        let bodies = simulation.bodies()?;
        let mut expected = 0.0;
        for (index, body) in bodies.iter().enumerate() {
            let speed_squared: f32 = body.velocity[..3].iter().map(|part| part * part).sum();
            expected += f64::from(0.5 * body.mass * speed_squared);
            for other in &bodies[..index] {
                expected -= f64::from(body.mass * other.mass) / distance(body, other);
            }
        }
        assert_near(simulation.energy()?, expected);
    }
    Ok(())
}

#[test]
fn a_body_at_rest_falls_towards_all_the_others() -> Result<(), Error> {
    let gpu = Gpu::open()?;
    for n in SIZES {
        let mut simulation = Simulation::disc(&gpu, n)?;
        let mut before = simulation.bodies()?;
        for body in &mut before {
            body.velocity = [0.0; 4];
        }
        simulation.set_bodies(&before)?;
        simulation.step(1.0)?;
        for (body, after) in before.iter().zip(simulation.bodies()?) {
            let mut pull = 0.0;
            for other in &before {
                pull +=
                    f64::from(other.mass) * apart(body, other)[0] / distance(body, other).powi(3);
            }
            assert_near(after.velocity[0].into(), pull);
        }
    }
    Ok(())
}

#[test]
fn steps_move_the_bodies_and_keep_the_energy() -> Result<(), Error> {
    let gpu = Gpu::open()?;
    let mut simulation = Simulation::disc(&gpu, 131)?;
    let (energy, before) = (simulation.energy()?, simulation.bodies()?);
    for _ in 0..50 {
        simulation.step(0.005)?;
    }
    assert!(
        apart(&before[130], &simulation.bodies()?[130])
            .iter()
            .any(|side| side.abs() > 0.1)
    );
    assert_near(simulation.energy()?, energy);
    Ok(())
}

#[test]
fn a_wrong_number_of_bodies_is_an_error() -> Result<(), Error> {
    let gpu = Gpu::open()?;
    assert!(Simulation::disc(&gpu, 0).is_err());
    assert!(
        Simulation::disc(&gpu, 3)?
            .set_bodies(&[Body::default()])
            .is_err()
    );
    Ok(())
}
